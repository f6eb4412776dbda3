"""From rules over experts to forecasters of probabilities over classes."""
