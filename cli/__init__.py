"""The `topicrates` command."""
