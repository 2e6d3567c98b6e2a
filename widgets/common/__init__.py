"""The controls, pictures, plots and dialogs that the tabs are made of."""
