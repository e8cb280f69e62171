"""How `turntag serve` runs the app. All that leans on uvicorn is here, and nothing else does."""
