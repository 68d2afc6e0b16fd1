"""The data types that readers give and models take."""
