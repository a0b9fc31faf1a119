"""A made-up week in the real Claude Code, with any model as the agent. See docs/measured.md."""
