"""The learned judge of which blocks are a page's main content. docs/main-content.md explains the method."""
