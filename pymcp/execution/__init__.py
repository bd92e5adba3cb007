"""The one tile loop: threads, MPI, device, memory, progress, checkpoints. Knows no statistics."""
