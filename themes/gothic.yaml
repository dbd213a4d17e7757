description: Candlelight and blood
dark: true
background: "#131011"
surface: "#262021"
panel: "#4d4244"
foreground: "#e3d8c5"
muted: "#9c8e84"
primary: "#d1ac68"
secondary: "#a98bc9"
accent: "#e05563"
success: "#8fae7a"
warning: "#e08d3c"
error: "#ff6b57"
