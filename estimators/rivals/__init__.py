"""Other people's estimators, each as published."""
