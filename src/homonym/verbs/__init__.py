"""One file for each public function: its stages in order."""
