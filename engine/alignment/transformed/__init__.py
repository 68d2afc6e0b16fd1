"""EM with a hidden transformation (Frey and Jojic 2003)."""
