"""Reading and writing files, column roles, and the encoding of tables as arrays."""
