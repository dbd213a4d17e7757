description: Pure colours on black
dark: true
background: "#000000"
surface: "#303030"
panel: "#bcbcbc"
foreground: "#ffffff"
muted: "#d0d0d0"
primary: "#5fd7ff"
secondary: "#ff87ff"
accent: "#ffff00"
success: "#5fff5f"
warning: "#ffaf00"
error: "#ff8787"
