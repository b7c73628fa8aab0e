"""How any `Quantity` is answered, drawn and scored."""
