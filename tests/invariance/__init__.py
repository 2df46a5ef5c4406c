"""What must hold of every table of every model, whatever R does."""
