# UNTRIED: this has never run on GitHub.
# Copy it to .github/workflows/, and under Settings, Pages, set the source to GitHub Actions.
# The site is public, so name only tours and scene files that anyone may see.
name: Publish Morphoscope

on: workflow_dispatch

permissions:
  contents: read
  pages: write
  id-token: write

jobs:
  publish:
    runs-on: ubuntu-latest
    environment:
      name: github-pages
      url: ${{ steps.published.outputs.page_url }}
    steps:
      - uses: actions/checkout@v4
      - run: pipx run uv run morphoscope publish site # or add --tour highlights, --live https://…
      - uses: actions/upload-pages-artifact@v3
        with:
          path: site
      - id: published
        uses: actions/deploy-pages@v4
