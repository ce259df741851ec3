"""Links to the surface. Each is off until configured, carries nothing inward, and never delays a verdict."""
