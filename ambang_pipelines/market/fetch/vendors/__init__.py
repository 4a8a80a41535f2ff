"""Bars and actions from vendors, through their own SDKs. Nothing here touches a file."""
