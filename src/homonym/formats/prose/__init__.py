"""The files that people write and send: PDF, Word, HTML, e-mail, and zip archives of them."""
