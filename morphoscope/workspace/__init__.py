"""A visitor's files and hand work, which outlive a page. docs/architecture.md gives the design."""
