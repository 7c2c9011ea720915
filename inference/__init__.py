"""What can be known about something that moves unseen."""
