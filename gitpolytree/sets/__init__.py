"""What is stored about sets: records, journals, locks and the trash."""
