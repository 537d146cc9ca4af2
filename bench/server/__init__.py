"""What runs inside an arm's image: engines and tools. It imports nothing else of `bench`."""
