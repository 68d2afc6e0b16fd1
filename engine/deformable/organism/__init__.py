"""The corpus callosum organism of Hamarneh, McInerney and Terzopoulos (2001)."""
