"""The anchor-word algorithms of Arora and others."""
