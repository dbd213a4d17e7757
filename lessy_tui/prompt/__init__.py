"""What the model is shown, and how that is made to fit."""
