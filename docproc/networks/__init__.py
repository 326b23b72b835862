"""The layout models, and the encoder of words and boxes that training and serving share."""
