"""Whether one forecast is better than another by more than luck. Regret makes no such inference."""
