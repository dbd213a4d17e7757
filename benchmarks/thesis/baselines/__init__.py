"""The other contestants. They need the packages in `requirements.txt`; Lessy does not."""
