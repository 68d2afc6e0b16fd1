"""Taking a view elsewhere: links, stored scenes, scene files and replays."""
