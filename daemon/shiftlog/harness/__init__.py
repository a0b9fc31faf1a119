"""The programs that run chats: profiles, launch, activity and safe typing."""
