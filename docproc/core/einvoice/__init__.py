"""The XML of e-invoices. Reading finds and draws it, and extraction holds it against the page."""
