"""The board in the browser.

server.py  listening on a port, the routes, and work that goes on while the page polls for it
views.py   what a request may ask, and the answers: positions, moves, advice, reviews and files
static/    the page; `main.js` is where its code starts
"""
