"""The session that the app, the commands, evals and the server all drive."""
