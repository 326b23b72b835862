"""An e-invoice's values, placed on its pages and held against what is printed there."""
