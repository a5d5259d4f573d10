"""Formulas and exponents: finding them in a page, and writing them so that no value changes."""
