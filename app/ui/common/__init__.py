"""What several tabs' presenters share."""
