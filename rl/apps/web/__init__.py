"""The board in the browser.

server.py     listening on a port, and shutting down
app.py        the routes
questions.py  the request bodies
views.py      the answers: positions, moves, advice and reviews
answers.py    tasks that keep running while the page polls for their answers
files.py      uploading and downloading files of games
static/       the page; `main.js` is where its code starts
"""
