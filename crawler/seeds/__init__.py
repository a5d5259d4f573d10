"""Reading seeds as people type and save them."""
