"""Moving the arm to a purpose: servoing, searching and inserting."""
