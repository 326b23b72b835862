"""ZIP archives and mails: files that hold other files."""
