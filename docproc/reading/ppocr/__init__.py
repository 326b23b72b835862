"""PP-OCRv6 on OpenVINO."""
