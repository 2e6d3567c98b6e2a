"""What is drawn. Widgets hold no workflow."""
