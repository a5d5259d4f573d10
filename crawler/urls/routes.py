"""Hash routes: fragments such as #/guide and #!/guide, by which a script app names its pages."""

_EMPTY = ("/", "!", "!/")


def split_route(url: str) -> tuple[str, str]:
    """The URL without its fragment, and its route with the "#". Any other fragment gives an empty route."""
    address, _, fragment = url.partition("#")
    route = fragment.partition("#")[0]  # a second mark starts a section of the route's page
    is_route = route.startswith(("/", "!")) and route not in _EMPTY
    return address, f"#{route}" if is_route else ""
