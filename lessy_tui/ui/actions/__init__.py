"""What the commands do. Each function takes the app, and the text after a slash command if it has any."""
