"""What a technician gets done, a service for each subject. No Qt."""
