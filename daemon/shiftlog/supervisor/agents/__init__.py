"""One runner for each agent, and what tells a runner that there is news."""
