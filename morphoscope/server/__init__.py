"""The routes, checks and start-up that the app adds to Streamlit."""
