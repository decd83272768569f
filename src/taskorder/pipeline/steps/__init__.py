"""One module for each step that a rule runs. Its `main` gets the rule's output, its params and its inputs."""
