"""A visitor's files and hand work, which outlive a page. docs/reference/architecture.md gives the design."""
