"""Files, folders and archives, whatever they hold."""
