"""What the relays are to do: the proof that power needs, the trips and their locks, and the signals."""
