"""A crawl's sessions with its sites. docs/logins.md tells what the user sees.

- jar.py has the cookies that go with each request, and state.py what Redis keeps of a session.
- guard.py stands before and after a page's request. When the answer is one of the walls that walls.py
  knows, it puts the page back and *doubts* the session, which queues one `login` entry.
- login.py visits that entry: it logs in with form.py, or finds out whether the given cookies still work.
"""
