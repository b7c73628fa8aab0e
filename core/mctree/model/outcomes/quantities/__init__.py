"""How any `Quantity` is answered and drawn."""
